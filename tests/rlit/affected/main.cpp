// A stand-in for a compiler: it reads a feature's name and a number, and prints what that gives.
// PICK(NAME, a, b) is b where the test has made the edit NAME, and a elsewhere.
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FEATURE extern "C" __attribute__((noinline)) void
#define APART __attribute__((noinline))

int library_sum(int);
int library_namesake(int);
extern const int library_table[4];
extern int library_setting;

FEATURE arithmetic(int n) { printf("%d\n", n * PICK(code, 3, 5)); }
FEATURE message(int) { puts(PICK(string, "same length", "SAME length")); }
FEATURE suffix(int) { puts(PICK(longer_string, "length", "another length")); }
FEATURE real(int n) { printf("%.2f\n", n * PICK(constant, 1.25, 1.75)); }

static inline int twice(int n) { return n * 2 + PICK(inline_function, 0, 1); }
FEATURE inlined(int n) { printf("%d\n", twice(n)); }
FEATURE inlined_too(int n) { printf("%d\n", twice(n + 4)); }

static const int squares[] = {0, 1, PICK(table, 4, 5), 9};
FEATURE lookup(int n) { printf("%d\n", squares[n & 3]); }

struct Row { const char *name; const int *value; };
static const int deep[] = {PICK(data_behind_data, 7, 8), 1};
static const Row rows[] = {{"a", squares}, {PICK(string_behind_data, "bb", "bc"), deep}};
FEATURE row(int n) { printf("%s %d\n", rows[n / 2 & 1].name, *rows[n / 2 & 1].value); }

// GCC takes the address of the end, and works out the start from that.
APART void show(const char *start, const char *end) { fwrite(start, 1, end - start, stdout); }
FEATURE ranged(int) { const char *text = PICK(string_by_its_end, "range\n", "RANGE\n"); show(text, text + 6); }
static const char letters[] = {'a', 'b', 'c', PICK(table_by_its_end, 'd', 'e'), 'f', 'g', 'h', '\n'};
FEATURE all_letters(int) { show(letters, letters + 8); }
FEATURE one_letter(int n) { printf("%c\n", letters[n & 7]); }

// With clang this array has no symbol, and only an address in its middle is taken.
APART void show_before(const long *value) { printf("%ld\n", value[-1]); }
FEATURE local_rows(int) {
  const long values[] = {PICK(field_before_address, 1, 7), 2, 3, 4, 5, 6, 7, 8, 9, 10};
  show_before(values + 1);
}

FEATURE local_array(int n) {
  const short steps[] = {1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144, 233, 377, 610, PICK(unnamed_array, 987, 988)};
  int sum = 0;
  for (int i = n; i < 16; i += n - 1) sum += steps[i];
  printf("%d\n", sum);
}

FEATURE cases(int n) {
  switch (n) {
  case 0: puts("zero"); break;
  case PICK(jump_table, 1, 2): putchar('x'); break;
  case PICK(jump_table, 2, 1): printf("%d\n", n); break;
  case 3: printf("%x\n", n); break;
  case 4: fputs("four\n", stdout); break;
  case 5: printf("%o\n", n); break;
  }
}

APART const char *day(int n) {
  switch (n) {
  case 0: return "monday";
  case 1: return "tuesday";
  case 2: return PICK(table_of_strings, "wednesday", "Wednesday");
  case 3: return "thursday";
  case 4: return "friday";
  }
  return "weekend";
}
FEATURE days(int n) { puts(day(n)); }

struct Shape { virtual int sides() const { return 0; } virtual bool round() const; };
bool Shape::round() const { return PICK(tiny_function, false, true); }
struct Square : Shape { PICK(override, , int sides() const override { return 4; }) virtual void key(); };
void Square::key() {}
APART Shape *make(int n) { return n ? new Square : new Shape; }
FEATURE sides(int n) { printf("%d\n", make(n)->sides()); }
FEATURE rounded(int n) { printf("%d\n", make(n)->round()); }

APART int add(int n) { return n + 9; }
APART int subtract(int n) { return n - 9; }
int (*operations[])(int) = {add, PICK(function_pointer, add, subtract)};
FEATURE indirect(int n) { printf("%d\n", operations[n / 2 & 1](n)); }
FEATURE direct(int n) { printf("%d\n", PICK(callee, add, subtract)(n)); }
FEATURE imported(int n) { printf("%d\n", PICK(import, strcmp, strcasecmp)(day(n - 2), "MONDAY") == 0); }

PICK(added_function, , APART int helper(int n) { return n * n * n; })
FEATURE helped(int n) { printf("%d\n", PICK(added_function, n, helper(n))); }
PICK(removed_function, APART int old_helper(int n) { return n << 6; }, )
FEATURE unhelped(int n) { printf("%d\n", PICK(removed_function, old_helper(n), n)); }

int counter = PICK(variable, 10, 11);
FEATURE counted(int n) { printf("%d\n", counter += n); }
thread_local int per_thread = PICK(thread_local, 20, 21);
FEATURE threaded(int n) { printf("%d\n", per_thread += n); }

APART int default_value(int n) { return n + PICK(called_by_initialiser, 30, 31); }
int option = default_value(atoi(PICK(initialiser, "1", "2")));
FEATURE configured(int) { printf("%d\n", option); }

struct Oops {};
struct Other {};
APART void fail(int n) { if (n) throw Oops(); }
APART void attempt(int n) { try { fail(n); } catch (PICK(caught_type, Oops, Other) &) { puts("inner"); } }
FEATURE thrown(int n) { try { attempt(n); } catch (...) { puts("outer"); } try { fail(0); } catch (Other &) {} catch (Oops &) {} }

__attribute__((cold, noinline)) void rarely(int n) { printf("rare %d\n", n); }
FEATURE cold_path(int n) { if (n == 2) rarely(PICK(cold_part, 1, 2)); puts("done"); }

APART static int namesake(int n) { return n + PICK(namesake, 40, 41); }
FEATURE named_alike(int n) { printf("%d\n", namesake(n)); }

FEATURE from_library(int n) { printf("%d\n", library_sum(n) + library_namesake(n)); }
FEATURE library_data(int n) { printf("%d\n", library_table[n & 3]); }
FEATURE library_start(int) { printf("%d\n", library_setting); }

#line PICK(shifted_lines, 1000, 1001)
FEATURE checked(int n) { assert(n < 5); puts("in range"); }
#ifdef NO_SYSTEM
#define system atoi
#endif
FEATURE spawning(int) { fflush(stdout); exit(system("cat \"$HOME/outside\"") != 0); }

struct Feature { const char *name; void (*run)(int); };
#define ROW(name) {#name, name}
static const Feature features[] = {
    ROW(arithmetic), ROW(message), ROW(suffix), ROW(real), ROW(inlined), ROW(inlined_too),
    ROW(lookup), ROW(row), ROW(local_array), ROW(cases), ROW(days), ROW(sides), ROW(rounded),
    ROW(indirect), ROW(direct), ROW(imported), ROW(helped), ROW(unhelped), ROW(counted),
    ROW(threaded), ROW(configured), ROW(thrown), ROW(cold_path), ROW(named_alike),
    ROW(ranged), ROW(all_letters), ROW(one_letter), ROW(local_rows),
    ROW(from_library), ROW(library_data), ROW(library_start), ROW(checked), ROW(spawning),
};

int main() {
  char name[32];
  int n;
  if (scanf("%31s %d", name, &n) != 2) return 2;
  for (const Feature &feature : features)
    if (!strcmp(feature.name, name)) feature.run(n);
}
