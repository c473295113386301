"""Activations, point sets, networks and the one-neuron search."""
