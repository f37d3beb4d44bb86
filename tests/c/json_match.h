/* Comparing JSON with a pattern. In both kinds of text here, ' stands for a double quote and ` for
 * a single one. */
#ifndef TESTS_JSON_MATCH_H
#define TESTS_JSON_MATCH_H

/* The text with its quotes put right. The caller frees it. */
char *with_quotes(const char *text);

/* Fails the test unless they match. An object matches one that has more keys, but not one that it
 * gives as null. A list that starts with '...' matches any that holds the rest, in that order. */
void expect_json(const char *json, const char *pattern);

#endif
