include("${CMAKE_CURRENT_LIST_DIR}/LockstepTargets.cmake")
get_filename_component(LOCKSTEP_RTL_DIR "${CMAKE_CURRENT_LIST_DIR}/../../../share/lockstep/rtl" ABSOLUTE)
