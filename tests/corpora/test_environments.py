import pytest

from arraybench.corpora.environment_files import BUILT_IN, load_environment
from arraybench.errors import UserError


def load(folder, text):
    (folder / "mine.toml").write_bytes(text.encode())
    return load_environment(folder / "mine.toml")


def test_a_windows_copy_in_other_letter_case_reads_alike(tmp_path):
    text = BUILT_IN["car"].read_text().replace("\n", "\r\n").replace("[cabin]", "[Cabin]")
    text = text.replace("rt60", "RT60").replace('"cardioid"', '"Cardioid"')
    assert load(tmp_path, "\ufeff" + text) == load_environment("car")


def test_a_file_changes_only_what_it_names(tmp_path):
    mine = load(tmp_path, 'extends = "car"\narray.layout = "line:2:0.1"\nsituations.idle = false')
    car = load_environment("car")
    assert mine.array.positions[:, 1] == pytest.approx([0.35, 0.45])
    assert mine.situations == {k: v for k, v in car.situations.items() if k != "idle"}
    assert mine.cabin == car.cabin


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("cabin.rt60 = 0.02", "shortest possible rt60 for this size is 0.042 s"),
        ("cabin.rt60 = 70", "limit is 120"),
        ("cabin.rt60 = 0,07", "not valid TOML.*line 2"),
        ("cabin.rt60 = nan", "finite"),
        ("cabin.size = [260, 145, 115]", "in metres"),
        ("cabin.rt6 = 0.1", "Did you mean 'rt60'"),
        ("situations.idle.raod.drift_db = 1", "Did you mean 'road'"),
        ("array.layout = [[0, 0, 0], [0, 12, 0]]", "12 m wide"),
        ("array.centre = [75, 40, 110]", "in metres"),
        ("seats.driver.spread = [0, 0.5, 0]", "seats.driver.mouth is outside"),
        ("situations = 3", "tables"),
        ("nosies.road.drift_db = 1", "Did you mean 'noises'"),
        ("cabin = false", r"needs a \[cabin\]"),
        ("faults.dead.microphone = 4", "0 to 3"),
        ('seats.driver.responses = "absent.wav"', "no audio file.*absent.wav"),
    ],
)
def test_mistakes_are_explained(tmp_path, line, message):
    with pytest.raises(UserError, match=f"mine.toml.*{message}"):
        load(tmp_path, f'extends = "car"\n{line}')


def test_a_circle_of_files_is_refused(tmp_path):
    with pytest.raises(UserError, match="extends itself"):
        load(tmp_path, 'extends = "mine.toml"')
