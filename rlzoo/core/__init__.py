"""What environments and agents share: models, sampling, spaces and the interaction loop."""
