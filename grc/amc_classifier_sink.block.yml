id: amc_classifier_sink
label: AMC Classifier Sink
category: '[AMC]'
flags: [python]

parameters:
-   id: model
    label: Model
    dtype: file_open
    default: '""'
-   id: min_confidence
    label: Least confidence (0 to 1)
    dtype: real
    default: '0.5'
-   id: verbose
    label: Print changes
    dtype: bool
    default: 'True'
    options: ['True', 'False']
    option_labels: ['Yes', 'No']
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

outputs:
-   domain: message
    id: decision
    optional: true

asserts:
- ${ 0 <= min_confidence <= 1 }
- ${ threads >= 0 }

templates:
    imports: from gnuradio import amc
    make: |-
        amc.classifier_sink(${model}, min_confidence=${min_confidence}, verbose=${verbose},
            device=${device}, precision=${precision}, threads=${threads})
    callbacks:
    - set_min_confidence(${min_confidence})

documentation: |-
    Names the modulation of each frame of 1024 samples. The shipped models expect a centred signal at 8 samples a symbol.

    Model is a model file or the name of a shipped model. Leave it empty for the default.

    Each decision is a dictionary: label, best, confidence, offset, probabilities, and time and frequency when the radio tags them. The label is 'unknown' when the confidence is low.

file_format: 1
