# Fails if the library uses a lock that a forked child could inherit. src/base/fork.h has the
# alternative.
cmake_minimum_required(VERSION 4.4)

execute_process(COMMAND ${NM} --undefined-only --print-file-name ${LIBRARY}
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n]* U (__cxa_guard_acquire|pthread_mutex_lock|pthread_rwlock_..lock|pthread_once)"
  locks "${symbols}")
if(locks)
  list(JOIN locks "\n" locks)
  message(FATAL_ERROR "These locks are not fork-safe:\n${locks}")
endif()
