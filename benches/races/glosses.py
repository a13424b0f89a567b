"""WordNet's definitions of nouns and verbs, as texts and as sentence embeddings."""

import os
from pathlib import Path

import numpy as np

WORDNET = Path(os.environ.get("NUBE_WORDNET", "/usr/share/wordnet"))
MODEL = "Xenova/all-MiniLM-L6-v2"
BATCH = 64


def _synsets() -> list[str]:
    """Return each synset's line. The lines of the licence have no bar."""
    files = (WORDNET / f"data.{part}" for part in ("noun", "verb"))
    return [line for file in files for line in file.read_text().splitlines() if " | " in line]


def texts() -> list[str]:
    """Return each synset's gloss."""
    return [line.partition(" | ")[2].strip() for line in _synsets()]


def classes() -> np.ndarray:
    """Return the number of each synset's lexicographer file, such as that of animals or foods."""
    return np.array([int(line.split()[1]) for line in _synsets()])


def embeddings() -> np.ndarray:
    """Return the mean of each gloss's token vectors, at length one."""
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

    session = InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
    tokens = [encoding.ids for encoding in tokenizer.encode_batch(texts(), padding=None)]
    lengths = np.array([len(ids) for ids in tokens])
    X = np.empty((len(tokens), 384), np.float32)
    # Texts of one length need no padding.
    for length in np.unique(lengths):
        alike = np.flatnonzero(lengths == length)
        for rows in np.array_split(alike, -(-len(alike) // BATCH)):
            ids = np.array([tokens[row] for row in rows], np.int64)
            feed = {"input_ids": ids, "attention_mask": 0 * ids + 1, "token_type_ids": 0 * ids}
            X[rows] = session.run(None, feed)[0].mean(1)
    return X / np.linalg.norm(X, axis=1, keepdims=True)
