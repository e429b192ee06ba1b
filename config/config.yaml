# The default experiment: two CPU cores, no key and no data download.
# config/README.md explains every setting.
seed: 0
repeats: 1

datasets:
  - {name: open-questions, file: config/questions.txt} # model-written

victim:
  model: HuggingFaceTB/SmolLM2-135M-Instruct
  draws: 2
  max_new_tokens: 48
  temperature: 0.8
  top_k: 50

schemes:
  - {name: self-watermark, instruction: 2}

students:
  - name: distilgpt2
    model: distilbert/distilgpt2
    method: full
    epochs: 3
    learning_rate: 3.0e-4
    batch_size: 16

attacks:
  - {name: subset, ratios: [0.25]}
  - {name: replace, ratios: [0.3]}

probe:
  answers: 4
  max_new_tokens: 48
  temperature: 0.8
  top_k: 50

detection:
  alpha: 1.0e-6
