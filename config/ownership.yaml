# Marks on the model itself, against a thief of its weights. docs/ownership.md says where to get
# the text, and docs/results/ownership.tsv is this recipe's output.
seed: 0
datasets: []

ownership:
  hosts:
    - name: digits
      task: digits
      marks: [uchida, verifier-network, riga, backdoor, frontier-stitching, certified]
      independent: 10
      wrong_keys: 10
      attacks:
        - {name: finetune, strengths: [100, 1000]}
        - {name: prune, strengths: [0.5, 0.8, 0.95]}
        - {name: quantize, strengths: [4, 2]}
        - {name: permute, strengths: [1]}
        - {name: noise, strengths: [0.3, 1, 2]}
        - {name: overwrite, strengths: [1, 3]}
        - {name: distil, strengths: [200, 1000]}
        - {name: new-head, strengths: [200]}

    - name: distilgpt2
      task: text
      model: distilbert/distilgpt2
      text: data/dolly.jsonl
      marks: [uchida, riga, backdoor]
      independent: [openai-community/gpt2, HuggingFaceTB/SmolLM2-135M-Instruct]
      student: openai-community/gpt2
      wrong_keys: 3
      attacks:
        - {name: finetune, strengths: [40]}
        - {name: prune, strengths: [0.3, 0.6]}
        - {name: quantize, strengths: [8, 4]}
        - {name: permute, strengths: [1]}
        - {name: noise, strengths: [0.1, 0.3]}
        - {name: overwrite, strengths: [1, 24]}
        - {name: distil, strengths: [20]}
        - {name: new-head, strengths: [40]}
