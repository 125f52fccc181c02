# `pastor` alone, for a computer whose head is elsewhere.

# The API's replies hold types of core/jobs.
pastor_library(job_types -Os FOLDERS core/jobs EXCEPT core/jobs/cron.cpp USES core)
pastor_program(pastor -Os cmd/pastor_main.cpp commands cli commands core job_types core)
install(TARGETS pastor DESTINATION bin)
