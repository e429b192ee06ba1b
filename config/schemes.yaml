# Every scheme against the same thieves. results/schemes.tsv is docs/results/schemes.tsv.
# docs/results.md says where to get the data.
seed: 0

datasets:
  - {name: wild, file: data/instinwild_en.json, limit: 400}

schemes:
  - {name: none}
  - {name: self-watermark, instruction: 2}
  - {name: lexical}
  - {name: cater}
  - {name: dawn, share: 0.1} # the paper's 0.5% would alter two replies of 400
  - {name: ginsew}
  - {name: green-list}
  - {name: christ}
  - {name: kuditipudi}

attacks:
  - {name: subset, ratios: [0.25]}

comparison:
  text_attacks:
    - {name: replace, ratios: [0.3]}
    - {name: insert, ratios: [0.3]}
    - {name: delete, ratios: [0.3]}
    - name: paraphrase
      model: HuggingFaceTB/SmolLM2-135M-Instruct
      ratios: [1]
      sampling: {max_new_tokens: 64}

probe: {answers: 2}

evaluation:
  perplexity_model: openai-community/gpt2
  perplexity_rows: 100

keep_weights: false
