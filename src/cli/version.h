/* The release. Packaging reads it from here. */
#pragma once

#define SDTTRACE_VERSION "0.1.0"
