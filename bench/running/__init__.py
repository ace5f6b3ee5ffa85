"""Running front-ends on a track: the corpus, the workers, the cache."""
