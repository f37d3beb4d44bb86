/* Comes before each file. Visual Studio has these headers, and none of POSIX's. */
#pragma clang system_header
#include <as_mingw.h>

#include <ctype.h>
#include <errno.h>
#include <fenv.h>
#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <as_msvc.h>

#pragma GCC poison _UNISTD_H _DIRENT_H_ __GETOPT_H__ _STRINGS_H_ WIN_PTHREADS_H _SYS_TIME_H_
