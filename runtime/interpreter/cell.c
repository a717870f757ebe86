// Finds cells by bytecode index.
#include "runtime/interpreter/cell.h"

// A second cell has the index of its first, so this is never one. It may be the end.
static Cell *first_cell_from(Cell *cells, int bci) {
    Cell *first = cells;
    for (int count = cells_count(cells); count > 0; count /= 2) {
        if (first[count / 2].bci >= bci) continue;
        first += count / 2 + 1;
        count--;
    }
    return first;
}

Cell *cell_of_instruction(const Method *method, int bci) {
    Cell *cells = method->cells;
    if (!cells) return NULL;
    for (Cell *cell = first_cell_from(cells, bci); cell < cells + cells_count(cells) && cell->bci == bci; cell++)
        if (!cell_is_glue(cell)) return cell;
    return NULL;
}

Cell *cell_of_handler(const Method *method, int bci) {
    Cell *cell = first_cell_from(method->cells, bci);
    while (cell->operation != DO_LABEL) cell++;
    ASSERT(cell->bci == bci);
    return cell;
}
