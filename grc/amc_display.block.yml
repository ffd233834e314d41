id: amc_display
label: AMC Display
category: '[AMC]'
flags: [python]

parameters:
-   id: title
    label: Title
    dtype: string
    default: ''
    hide: ${ 'none' if title else 'part' }
-   id: bars
    label: Classes shown
    dtype: int
    default: '4'
    hide: part
-   id: gui_hint
    label: GUI Hint
    dtype: gui_hint
    hide: part

inputs:
-   domain: message
    id: decision
    optional: true
-   domain: message
    id: summary
    optional: true
-   domain: message
    id: counts
    optional: true

asserts:
- ${ 0 <= bars <= 50 }

templates:
    imports: from gnuradio.amc.display import display as amc_display
    make: |-
        amc_display(${title}, bars=${bars})
        ${gui_hint() % ('self.%s.widget' % id)}

documentation: |-
    Shows a classifier's label and confidence, with its likeliest classes as bars. Connect a probe's 'summary' to see accuracy, clean and attacked, and the perturbation's power. Connect 'counts' to see how many frames are dropped. It needs a flowgraph with a Qt GUI.

file_format: 1
