#!/bin/sh
# Fills a database with what the shipped recipes train on. docs/training.md says what it needs.
set -eu
usage="usage: fill-database.sh DATA DB [PART...]"
data=${1:?$usage} db=${2:?$usage}
shift 2
[ $# -gt 0 ] || set -- lines-a lines-b lines-c lines-maths lines-zh real pages pages-zh formulas written typeset \
  diagrams flowcharts labels

synthesise() {
  for name in de_novels en_novels en_science es_novels fr_novels it_novels pt_novels; do
    set -- "$@" --text "$data/text/$name.txt.xz"
  done
  for name in cookie law people politics work; do
    set -- "$@" --text "/usr/share/games/fortunes/$name"
  done
  for name in american-english american-english american-english \
    french ngerman spanish italian portuguese; do
    set -- "$@" --words "/usr/share/dict/$name"
  done
  docanalysis dataset synthesise "$@" --text /usr/share/dictd/foldoc.dict.dz --db "$db"
}

chinese() {
  for name in 'Noto Serif CJK SC' 'Noto Sans CJK SC'; do
    set -- "$@" --family "$name" --family "$name" --family "$name" --family "$name"
  done
  for name in FandolSong FandolSong FandolSong FandolHei FandolHei FandolKai FandolFang FandolFang \
    'AR PL SungtiL GB' 'AR PL SungtiL GB' 'AR PL KaitiM GB' 'BabelStone Han' \
    'LXGW WenKai' 'WenQuanYi Micro Hei' 'WenQuanYi Zen Hei'; do
    set -- "$@" --family "$name"
  done
  docanalysis dataset synthesise "$@" --characters "$(dirname "$0")/text_zh/characters.txt" \
    --text "$data/text/zh_wikipedia.txt.xz" --text /usr/share/games/fortunes/chinese \
    --words /usr/lib/python3/dist-packages/jieba/dict.txt --db "$db"
}

import() {
  for document in g multicol_06 filing_01 pardo_bazan_de_mi_tierra ET-WL16560176 \
    '14??_*' '180[34]_*' from_109 from_132 from_079 from_198 '5[45]??'; do
    set -- "$@" --hold-out "$document"
  done
  docanalysis dataset import "$@" --db "$db"
}

for part; do
  case $part in
    lines-a) synthesise lines-a --lines 250000 ;;
    lines-b) synthesise lines-b --lines 250000 ;;
    lines-c) synthesise lines-c --lines 200000 ;;
    lines-maths) synthesise lines-maths --lines 24000 --maths 1 ;;
    lines-zh) chinese lines-zh --lines 500000 ;;
    pages-zh)
      chinese pages-zh-a --pages 700
      chinese pages-zh-b --pages 150
      ;;
    real)
      import --page-class print "$data"/pages/old_books "$data"/pages/nubis \
        "$data"/pages/fondue_es "$data"/pages/scribe \
        "$data"/pages/docbank "$data"/pages/dpbench "$data"/pages/unlv_tables
      import --page-class typescript "$data"/pages/ehri
      import "$data"/lines/typewritten "$data"/lines/printed "$data"/lines/uw3
      ;;
    pages)
      synthesise pages-a --pages 3000 --maths 0.35
      synthesise pages-c --pages 1500 --maths 0.25
      synthesise pages-d --pages 900 --maths 0.3
      # The Bayes networks must see the text map's faults, so they learn from pages it has not seen.
      synthesise pages-b --pages 1000 --maths 0.35 --foreign 0.12
      synthesise versos --pages 150 --blank
      ;;
    formulas)
      # Each import lists the few records that it cannot use, and then exits with 1.
      from=$data/formulas
      docanalysis dataset import "$from"/formula_strings/*.txt --hold-out '*:*00' --db "$db" || true
      docanalysis dataset import "$from"/crohme_train "$from"/crohme_extra "$from"/photos \
        --db "$db" || true
      docanalysis dataset import "$from"/crohme_2014 --hold-out '*' --db "$db" || true
      docanalysis dataset import "$from"/printed --name im2latex_images --db "$db" || true
      ;;
    written)
      docanalysis dataset synthesise written --formulas 120000 --db "$db" \
        --ink crohme_train --ink crohme_extra --latex crohme_train --latex crohme_extra \
        --latex im2latex --latex im2latex170k --latex mathwriting --latex crohme2023 --latex mlhme \
        --latex hme100k --latex hme100k
      ;;
    typeset) docanalysis dataset synthesise typeset --formulas 60000 --latex im2latex --db "$db" ;;
    diagrams)
      from=$data/diagrams
      docanalysis dataset import "$from"/fc_a_ink --hold-out '*_4' --hold-out '*_11' --db "$db"
      docanalysis dataset import "$from"/fc_b_images "$from"/cbd_printed "$from"/hdbpmn_scans \
        "$data"/lines/hooker --db "$db"
      ;;
    flowcharts)
      synthesise flowcharts-a --diagrams 2500
      # InstGNN must see the stroke map's faults, so it learns from diagrams that the map has not seen.
      synthesise flowcharts-b --diagrams 3000
      ;;
    labels) synthesise labels --lines 60000 --ink crohme_train --ink crohme_extra ;;
    *) echo "$usage" >&2; exit 2 ;;
  esac
done
