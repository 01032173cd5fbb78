"""An emulated gNB and its UEs, on links that stand still or move."""
