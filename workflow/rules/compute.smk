# Each job adds files to the store and then writes its marker. The files are not declared as outputs,
# because Snakemake would delete them when a job is killed.


rule train:
    input:
        launch.needs,
        manifest=plan.manifest("{job}"),
    output:
        plan.done("{job}"),
    log:
        plan.log("{job}"),
    wildcard_constraints:
        job=r"train-\d+",
    priority: 1
    conda:
        "../envs/gapsweep.yaml"
    resources:
        mem_mb=launch.memory_mb,
        runtime=launch.minutes,
        gpu=launch.gpus,
    params:
        step=launch.command,
    shell:
        "{params.step:q} {wildcards.job} > {log:q} 2>&1"


use rule train as population with:
    wildcard_constraints:
        job=r"population-\d+",
    priority: 2


use rule train as measure with:
    wildcard_constraints:
        job=r"measure-\d+",
    priority: 0
