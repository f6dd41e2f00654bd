/* The probes of a Perl built with -Dusedtrace, for one that was not. Include perl.h first. */
#ifndef SDTTRACE_HOOKS_H
#define SDTTRACE_HOOKS_H

/* Hooks this interpreter, its subs, and all code that is compiled from now on. */
void sdttrace_hooks_install(pTHX);

/* Gives a new thread's interpreter a state of its own. */
void sdttrace_hooks_clone(pTHX);

#endif
