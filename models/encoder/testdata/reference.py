"""Prints the vectors that sentence-transformers gives to texts.json, for each checkpoint that is named.

Usage: reference.py KEY=CHECKPOINT...
"""

import json
import sys
from pathlib import Path

from sentence_transformers import SentenceTransformer

texts = json.loads(Path(__file__).with_name("texts.json").read_text(encoding="utf-8"))
entries = []
for argument in sys.argv[1:]:
    key, checkpoint = argument.split("=")
    model = SentenceTransformer(checkpoint, device="cpu")
    entry = {
        "ids": model.tokenizer(texts, truncation=True, max_length=model.max_seq_length)["input_ids"],
        "vectors": [[round(1000 * value) for value in row] for row in model.encode(texts, normalize_embeddings=True).tolist()],
    }
    entries.append(f"{json.dumps(key)}: {json.dumps(entry, separators=(',', ':'))}")
print("{\n" + ",\n".join(entries) + "\n}")
