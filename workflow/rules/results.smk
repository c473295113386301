# Light steps that train nothing, and so are all that runs after a change to bounds, delta or constants.
# Snakemake deletes a rule's outputs before it starts, so sweep.nc and the report are not declared: each step
# replaces them once the new ones are whole. Its declared output lies in the run's own folder, and a new run
# is planned whenever the content of the study or of its outputs has changed.


rule aggregate:
    input:
        launch.outputs_of(*plan.jobs),
        plan.study_file,
    output:
        plan.done("aggregate"),
    log:
        plan.log("aggregate"),
    localrule: True
    conda:
        "../envs/gapsweep.yaml"
    params:
        step=launch.command,
    shell:
        "{params.step:q} aggregate > {log:q} 2>&1"


rule report:
    input:
        plan.done("aggregate"),
    output:
        report(
            directory(plan.links),
            patterns=["{file}.pdf", "{file}.html"],
            caption="../report/file.rst",
            category="Report",
        ),
    log:
        plan.log("report"),
    localrule: True
    conda:
        "../envs/gapsweep.yaml"
    params:
        step=launch.command,
        name=lambda wildcards: study.config.name,
    shell:
        "{params.step:q} report > {log:q} 2>&1"
