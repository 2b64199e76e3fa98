"""How every public function takes its arguments and gives its results, by NumPy's rules."""
