/* A stand-in for a compiler. It can tell whether it runs in a fork of the process that loaded it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef BEFORE_MAIN
#define BEFORE_MAIN
#endif
#ifndef VERSION
#define VERSION "one"
#endif

static pid_t loader;
static const char *early_colour;
static char **early_argv;

/* Large enough to be moved to huge pages. */
static const char table[6 << 20] = {[3 << 20] = 'k'};
__asm__(".text\n.fill 6 << 20, 1, 0\n");

void *sleep_forever(void *unused) {
  for (;;) pause();
}

void ignore(int signal) {}

/* Prints where blocks of many sizes land, from the start of the heap, and how the heap grows. */
static void print_heap(void) {
  char *start = sbrk(0), *blocks[64];
  for (int round = 0; round < 3; round++) {
    for (int i = 0; i < 64; i++) printf("%td ", (blocks[i] = malloc(16 << i % 13)) - start);
    for (int i = 0; i < 64; i++) if (i % 3 != round) free(blocks[i]);
    printf("%td\n", (char *)sbrk(0) - start);
  }
}

const char *library_version(void) __attribute__((weak));

__attribute__((constructor)) static void load(int argc, char **argv) {
  loader = getpid();
  early_colour = getenv("COLOUR");
  early_argv = argv;
  BEFORE_MAIN;
}

int main(int argc, char **argv) {
  const char *job = argv[1];
  int is_warm = getpid() != loader;
  if (!strcmp(job, "how")) puts(is_warm ? "warm" : "cold");
  else if (!strcmp(job, "version")) puts(library_version ? library_version() : VERSION);
  else if (!strcmp(job, "colour")) puts(early_colour);
  else if (!strcmp(job, "table")) return !is_warm || ((volatile const char *)table)[3 << 20] != 'k';
  else if (!strcmp(job, "exit")) return atoi(argv[2]);
  else if (!strcmp(job, "abort")) abort();
  else if (!strcmp(job, "cold-only")) return is_warm;
  else if (!strcmp(job, "heap")) print_heap();
  else if (!strcmp(job, "load")) return !dlopen(argv[2], RTLD_LAZY);
  else if (!strcmp(job, "signal")) return !is_warm || kill(loader, atoi(argv[2])) || usleep(50000);
  else if (!strcmp(job, "use-after-free")) {
    volatile char *volatile block = malloc(1 << 20);
    free((void *)block);
    return block[4096];
  } else if (!strcmp(job, "hang")) {
    printf("%d %d\n", getpid(), loader);
    fflush(stdout);
    pause();
  } else if (!strcmp(job, "surroundings")) {
    for (char **word = early_argv; *word; word++) printf("[%s]\n", *word);
    for (char **variable = environ; *variable; variable++) puts(*variable);
    for (int fd = 3; fd < 64; fd++) printf("%d", fcntl(fd, F_GETFD) != -1);
    printf("\n%d %s %d %d\n", argc, getcwd(NULL, 0), getpgrp() == getpid(), getchar());
    printf("%d %d\n", getppid(), pthread_kill(pthread_self(), 0));
    fputs("done\n", stderr);
  } else return 64;
  return 0;
}
