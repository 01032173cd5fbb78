"""Both papers, redrawn: figures, the numbers behind them, and their claims beside ours."""
