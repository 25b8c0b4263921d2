// The second source file of the stand-in compiler, which some builds make a shared library.
#include <stdlib.h>

extern const int library_table[4] = {1, 2, PICK(library_table, 3, 4), 5};
int library_setting = atoi(PICK(library_initialiser, "50", "51"));

__attribute__((noinline)) static int namesake(int n) { return n + PICK(library_namesake, 60, 61); }
int library_namesake(int n) { return namesake(n); }
int library_sum(int n) { return n + PICK(library_code, 70, 71); }
