/* Extension functions that a program takes straight from a vendor's library, by link or dlsym. */
#ifndef INTERCEPT_EXPORTED_H
#define INTERCEPT_EXPORTED_H

/* What the program gets in place of `real`, which is that itself unless it is one to be recorded.
 */
void *exported_extension(const char *name, void *real);

#endif
