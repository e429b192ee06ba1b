# Every attack, on 1,000 questions. Its results.tsv is docs/results/attacks.tsv.
#   make run ARGS="--configfile config/attacks.yaml"
# docs/results.md says where the files in data/ come from.
seed: 0

datasets:
  - {name: wild, file: data/instinwild_en.json, limit: 1000}

# The report also judges every thief with two of the four, as the default would.
victim: {draws: 4}

students:
  - name: distilgpt2
    model: distilbert/distilgpt2
    epochs: 3
    save_epochs: [1]
    sweep_attacks: false
    learning_rate: 3.0e-4
    batch_size: 16

attacks:
  - {name: subset, ratios: [0.025, 0.05, 0.1, 0.25]}
  - name: mix
    ratios: [0.1]
    stolen_rows: 200
    <<: &clean {clean: {file: data/dolly.jsonl}, longest_answer: 50}
  - {name: insert, ratios: [0.3]}
  - {name: delete, ratios: [0.3]}
  - {name: replace, ratios: [0.3]}
  - {name: scramble, ratios: [0.3]}
  - {name: replace, per: sentence, ratios: [1]}
  - {name: replace, ratios: [0.3], after: {name: subset, ratios: [0.1]}}
  - name: paraphrase
    ratios: [1]
    model: HuggingFaceTB/SmolLM2-360M-Instruct
    sampling: {max_new_tokens: 64}
  - {name: strip-rare-words, ratios: [0.3]}
  - {name: clean-finetune, ratios: [1], <<: *clean}
  - {name: jailbreak, ratios: [1]}

probe: {answers: 2}

detection:
  threshold:
    human_texts:
      - data/tweets.txt
      - data/rt-polarity.pos
      - {file: data/ag_news.csv, column: 3}
      - {file: data/Sentences_50Agree.txt, encoding: latin-1, label_after: "@"}

evaluation:
  perplexity_model: openai-community/gpt2
  perplexity_rows: 200
  bertscore_model: distilbert/distilbert-base-uncased
  bertscore_layer: 5

calibration: {coins: 500}
