$T element(int matrix, int field) {
    int spent = 0;
    return field_of(next_step(matrix, stored_step(matrix), spent), field);
}
