#define _MSC_VER 1935
#undef __GNUC__
#undef __MINGW32__
#undef __MINGW64__
#undef __forceinline
