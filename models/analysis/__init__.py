"""What a run of training did, and why.

sweeps     sweep: many seeds, grouped by where they end
probes     the activations, slopes and gradients inside a trained network
diagnosis  diagnose
plots      plot_run, plot_losses, plot_sweep and replay, from the panels in panels.py and spaces.py
"""
