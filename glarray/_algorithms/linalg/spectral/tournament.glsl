// A round-robin tournament of the players 0 to `last`, which is odd, in `last` days.
int partner_of(int player, int day, int last) {
    if (player == last) return day;
    return player == day ? last : (2 * day + last - player) % last;
}

// The players of one of a day's games.
ivec2 players_of(int game, int day, int last) {
    ivec2 pair = ivec2(day + game, game == 0 ? last : day - game);
    return ivec2(pair.x < last ? pair.x : pair.x - last, pair.y < 0 ? pair.y + last : pair.y);
}
