"""The search for the best single neuron, on which every supremum rests."""
