#include "kinds/model/player/session_state.h"

bool session_ask(struct session *session, struct rule rule, const struct value *first,
                 const struct value *second, struct answer *answer) {
    return script_ask(session->script, session_arena(session), rule,
                      (const struct value *[3]){first, second}, answer, &session->error);
}

bool session_blame(struct session *session, struct rule rule, const char *message) {
    error_usage(&session->error, "%s", message);
    return script_blame(session->script, rule, &session->error);
}
