/* --companion: the environment that makes a command load the Erlang or Perl companion. */
#pragma once

#include "util/error.h"

/* The folder that holds erlang/ and perl/, beside this program. It need not exist. The caller frees it. */
char *companions_folder(void);
/* For a child that is about to run these words: changes its environment, and may replace the words with some that are
 * never freed. Fails if the companion that the command needs is not installed. */
int companions_prepare(char *const **words, struct error *error);
