# Light steps that train nothing, and so are all that runs after a change to bounds, delta or constants.


rule aggregate:
    input:
        launch.outputs_of(*plan.jobs),
        plan.study_file,
    output:
        study.sweep,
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
        study.sweep,
    output:
        page=report(study.page, caption="../report/page.rst", category="Report"),
        figures=report(
            directory(study.page.with_name("figures")),
            patterns=["{figure}.pdf"],
            caption="../report/figure.rst",
            category="Figures",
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
