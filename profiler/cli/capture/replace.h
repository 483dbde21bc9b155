/* Puts a new capture in the place of an old one. */
#ifndef CLI_CAPTURE_REPLACE_H
#define CLI_CAPTURE_REPLACE_H

/* `to` is a capture, or is not there. Other files in it are kept. Returns 0 or an errno value. */
int capture_replace(const char *from, const char *to);

#endif
