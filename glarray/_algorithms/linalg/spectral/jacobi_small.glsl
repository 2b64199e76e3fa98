// All the sweeps of matrices that fit a team.
void main() { turn_pivots(int($group), 0, $sweeps); }
