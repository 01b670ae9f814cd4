"""Writes the formats of secrets that gitleaks knows, as JSON.

Usage: formats.py gitleaks.toml > formats.json
"""

import json
import sys
from pathlib import Path

import tomllib

rules = tomllib.loads(Path(sys.argv[1]).read_text())["rules"]
# Text has no path, and the generic rule and private keys are the work of our own.
formats = [
    {"id": rule["id"], "regexp": rule["regex"], "keywords": rule["keywords"], "entropy": rule.get("entropy", 0)}
    for rule in rules
    if "regex" in rule and "keywords" in rule and "path" not in rule and rule["id"] not in ("generic-api-key", "private-key")
]
print("[\n" + ",\n".join(map(json.dumps, formats)) + "\n]")
