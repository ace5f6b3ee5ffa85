"""Pretrained recognizers, through Hugging Face's transformers. They need the extra `asr`."""

import math
from pathlib import Path
from typing import Any

import numpy as np
lazy import torch
lazy import transformers
lazy from transformers.models.whisper.tokenization_whisper import LANGUAGES, TO_LANGUAGE_CODE

from arraybench.arrays import Floats
from arraybench.errors import UserError, require_extra
from arraybench.files import files_digest
from arraybench.recognizer import recognizer
from arraybench.recognizer.normalisation import is_english

RATE = 16000

_ENGLISH_TOKENS, _OTHER_TOKENS = 8, 16
"""In a second of audio, at most. Fast speech takes about half as many."""
_SPARE_TOKENS, _PROMPT_TOKENS = 4, 8
_SHORTEST_SAMPLES = RATE // 10
_GPU_WORKERS = 2


class _Pretrained:
    """A model from the hub or from a folder, on a GPU where there is one."""

    def __init__(self, kind: str, model: str, revision: str) -> None:
        require_extra("A pretrained recognizer", "asr", "torch", "transformers")
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            config = Path(transformers.utils.cached_file(model, "config.json", revision=revision))
            # The hub's cache names a folder after the commit.
            is_local = Path(model).is_dir()
            files = (path for path in config.parent.iterdir() if path.is_file())
            self.revision = files_digest(files) if is_local else config.parent.name
            self.processor = transformers.AutoProcessor.from_pretrained(model, revision=revision)
            self.model = getattr(transformers, kind).from_pretrained(model, revision=revision)
        except (OSError, ValueError, TypeError) as error:
            raise UserError(
                f"Cannot load the model '{model}': {str(error).splitlines()[0]}\n"
                "It downloads from huggingface.co on first use. Without a network, fetch it "
                "elsewhere with `hf download MODEL --local-dir FOLDER`, and add [model=FOLDER]."
            ) from error
        self.max_workers = _GPU_WORKERS if torch.cuda.is_available() else None
        self.model.float().eval().to("cuda" if self.max_workers else "cpu")
        torch.set_grad_enabled(False)

    def inputs(self, waveform: Floats, **options: Any) -> Any:
        padded = np.pad(waveform, (0, max(_SHORTEST_SAMPLES - len(waveform), 0)))
        extract = self.processor.feature_extractor
        inputs = extract(padded, sampling_rate=RATE, return_tensors="pt", **options)
        return inputs.to(self.model.device)


@recognizer("whisper", sample_rate=RATE)
class Whisper(_Pretrained):
    """OpenAI's Whisper, decoded greedily, and for no more tokens than the audio can hold."""

    def __init__(
        self, *, model: str = "openai/whisper-base", language: str = "en", revision: str = "main"
    ) -> None:
        super().__init__("AutoModelForSpeechSeq2Seq", model, revision)
        is_multilingual = getattr(self.model.generation_config, "is_multilingual", False)
        is_known = is_multilingual and language.lower() in {*LANGUAGES, *TO_LANGUAGE_CODE}
        if self.model.config.model_type != "whisper" or not (is_known or is_english(language)):
            raise UserError(f"'{model}' is no Whisper model that knows the language '{language}'.")
        self._task = {"language": language.lower(), "task": "transcribe"} if is_multilingual else {}
        self._tokens_per_second = _ENGLISH_TOKENS if is_english(language) else _OTHER_TOKENS

    def __call__(self, waveform: Floats) -> str:
        limit = _SPARE_TOKENS + math.ceil(self._tokens_per_second * len(waveform) / RATE)
        # By default, all after the first 30 s would be cut off.
        is_long = len(waveform) > self.processor.feature_extractor.n_samples
        whole = {"truncation": False, "padding": "longest", "return_attention_mask": True}
        tokens = self.model.generate(
            **self.inputs(waveform, **(whole if is_long else {})),
            **self._task,
            do_sample=False,
            num_beams=1,
            max_new_tokens=min(limit, self.model.config.max_target_positions - _PROMPT_TOKENS),
            return_timestamps=is_long,
        )
        return str(self.processor.batch_decode(tokens, skip_special_tokens=True)[0])


@recognizer("ctc", sample_rate=RATE)
class Ctc(_Pretrained):
    """A CTC model such as wav2vec 2.0, by its best path and with no language model."""

    def __init__(
        self,
        *,
        model: str = "facebook/wav2vec2-base-960h",
        language: str = "en",
        revision: str = "main",
    ) -> None:
        super().__init__("AutoModelForCTC", model, revision)
        if getattr(self.model.config, "adapter_attn_dim", None):  # One adapter for each language.
            code = "eng" if is_english(language) else language
            self.processor.tokenizer.set_target_lang(code)
            self.model.load_adapter(code)

    def __call__(self, waveform: Floats) -> str:
        best_path = self.model(**self.inputs(waveform)).logits.argmax(dim=-1)
        return str(self.processor.tokenizer.batch_decode(best_path)[0])
