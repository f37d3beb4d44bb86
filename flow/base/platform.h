/* Which system's interfaces there are beyond the C library's. With neither FLOW_POSIX nor _WIN32,
 * Flow uses ISO C alone: it then starts no threads, and makes no code at run time. */
#ifndef FLOW_BASE_PLATFORM_H
#define FLOW_BASE_PLATFORM_H

#if (defined(__unix__) || defined(__APPLE__)) && !defined(_WIN32)
#define FLOW_POSIX
#endif

#endif
