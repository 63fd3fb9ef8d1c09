"""Real sentence embeddings for `grid.py`: all-MiniLM-L6-v2 on the docstrings of three libraries.

pip install huggingface_hub onnxruntime "tokenizers>=1"
python benchmarks/embed_sentences.py embeddings.npy
"""

import ast
import importlib.util
import re
import sys
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

MODEL, COUNT, BATCH = "Xenova/all-MiniLM-L6-v2", 30_000, 64


def sentences():
    found = set()
    for package in ("numpy", "scipy", "sklearn"):
        for path in Path(importlib.util.find_spec(package).origin).parent.rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Module):
                    text = " ".join((ast.get_docstring(node) or "").split())
                    found.update(re.findall(r"[A-Z][a-z]+ [^.>=]{20,140}\.", text))
    return np.random.default_rng(0).permutation(sorted(found))[:COUNT].tolist()


def embed(texts):
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
    model = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
    tokens = [[token for token in tokenizer.encode(text).ids if token] for text in texts]
    lengths, vectors = np.array([len(each) for each in tokens]), np.empty((len(texts), 384), "f4")
    for length in np.unique(lengths):  # batches of one length need no padding
        rows = np.flatnonzero(lengths == length)
        for batch in np.split(rows, range(BATCH, len(rows), BATCH)):
            ids = np.array([tokens[row] for row in batch])
            inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
            vectors[batch] = model.run(None, inputs)[0].mean(axis=1)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


if __name__ == "__main__":
    np.save(sys.argv[1], embed(sentences()))
