// Measures how far apart two names are: the letters to add, drop, change or swap with a neighbour.
#include "src/options/spelling.h"

#include <ctype.h>

#define LONGEST_NAME 64
#define LETTERS_PER_MISTAKE 4

static bool is_same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static size_t distance_between(const char *a, size_t a_length, const char *b, size_t b_length) {
    // Between the first i letters of `a` and the first j of `b`.
    uint8_t edits[LONGEST_NAME + 1][LONGEST_NAME + 1] = {0};
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = i + j;
                continue;
            }
            int least = MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
            const int by_change = edits[i - 1][j - 1] + !is_same_letter(a[i - 1], b[j - 1]);
            least = MIN(least, by_change);
            if (i > 1 && j > 1 && is_same_letter(a[i - 1], b[j - 2]) && is_same_letter(a[i - 2], b[j - 1]))
                least = MIN(least, edits[i - 2][j - 2] + 1);
            edits[i][j] = least;
        }
    }
    return edits[a_length][b_length];
}

void spelling_consider(Spelling *spelling, const char *name, size_t length) {
    const size_t longer = MAX(length, spelling->length);
    if (longer > LONGEST_NAME) return;
    const size_t distance = distance_between(spelling->word, spelling->length, name, length);
    if (distance > longer / LETTERS_PER_MISTAKE || (spelling->nearest && distance >= spelling->distance)) return;
    spelling->nearest = name;
    spelling->distance = distance;
}
