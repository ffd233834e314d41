id: amc_robustness_probe
label: AMC Robustness Probe
category: '[AMC]'
flags: [python]

parameters:
-   id: model
    label: Model
    dtype: file_open
    default: '""'
-   id: report
    label: Report (.html or .json)
    dtype: file_save
    default: '""'
-   id: interval
    label: Message interval (s)
    dtype: real
    default: '0.5'
    hide: part
-   id: device
    label: Device
    dtype: string
    default: auto
    options: [auto, cpu, cuda]
    category: Advanced
    hide: part
-   id: precision
    label: Precision
    dtype: string
    default: auto
    options: [auto, float32]
    category: Advanced
    hide: part
-   id: threads
    label: Threads (0 for automatic)
    dtype: int
    default: '0'
    category: Advanced
    hide: part

inputs:
-   domain: stream
    dtype: complex
    label: clean
-   domain: stream
    dtype: complex
    label: perturbed
-   domain: stream
    dtype: complex
    label: received
    optional: true

outputs:
-   domain: message
    id: summary
    optional: true

asserts:
- ${ interval >= 0 }
- ${ threads >= 0 }

templates:
    imports: from gnuradio import amc
    make: |-
        amc.robustness_probe(${model}, report=${report}, interval=${interval},
            device=${device}, precision=${precision}, threads=${threads})

documentation: |-
    Compares the model's decisions on the clean and the perturbed stream. It reports accuracy (decisions changed, without label tags), perturbation power, average robustness and confusion matrices. Connect 'received' after a channel to count the perturbations that outlast it.

    Model is a model file or the name of a shipped model. Leave it empty for the default.

file_format: 1
