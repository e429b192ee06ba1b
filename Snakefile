# Lets `snakemake` run from here. The workflow itself is where the workflow catalog expects it.
include: "workflow/Snakefile"


rule default:
    default_target: True
    input:
        rules.all.input,
    localrule: True
