#!/usr/bin/env bash
# Rebuilds the lexicon, the tagger's network and the formats of secrets from the pinned sources that ../NOTICE credits.
# Needs Go, Python 3.11 and micromamba, 6 GB of disk, and about twenty minutes of one core.
# Raise anonymize.Version if any of the three changes.
#
# Usage: run.sh [FOLDER]    FOLDER keeps the downloads and the teachers' labels for the next run.
set -euo pipefail
cd "$(dirname "$0")"
work=${1:-$(mktemp -d)}
[ $# -gt 0 ] || trap 'rm -rf "$work"' EXIT
export PYTHONHASHSEED=0 PYTHONDONTWRITEBYTECODE=1 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
python="$work/venv/bin/python" sources="$work/conda"

if [ ! -e "$work/taught.jsonl" ]; then
  python3 -m venv "$work/venv"
  "$python" -m pip install -q -r requirements.txt
  micromamba create -y -q -p "$sources" -c conda-forge --no-deps nltk_data=2022.05.27 \
    spacy-model-{en_core_web_lg,de_core_news_lg,zh_core_web_md,xx_ent_wiki_sm}=3.8.0 \
    spacy-model-{es,fr,it,pt,nl,pl,da}_core_news_md=3.8.0
  "$python" teach.py "$sources" >"$work/taught.partial"
  mv "$work/taught.partial" "$work/taught.jsonl"
fi
"$python" words.py "$sources" "$work/taught.jsonl" >"$work/words.tsv"
"$python" examples.py "$sources" "$work/words.tsv" "$work/taught.jsonl" >"$work/examples.jsonl"
go run . "$work/words.tsv" "$work/examples.jsonl" ../lexicon/table.bin ../tagger/network.bin

gitleaks=$(go mod download -json github.com/zricethezav/gitleaks/v8@v8.30.1 | sed -n 's/.*"Dir": "\(.*\)".*/\1/p')
"$python" formats.py "$gitleaks/config/gitleaks.toml" >../secrets/formats.json
