rule report:
    input:
        [f"results/answers/{suspect.answers_key}.jsonl" for suspect in plan.suspects],
    output:
        touch("results/report.html"),
    localrule: True
