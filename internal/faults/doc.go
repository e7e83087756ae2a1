// Package faults holds the trials that run the built program, on both stores,
// through crashes, full disks, lost connections, stalled replicas, long load and
// data from earlier releases. They need Linux.
//
// They are small by default. HEADWATER_TRIALS=full gives the sizes that
// docs/operations.md reports, and HEADWATER_TRIAL_BINARY names a program to try
// in place of a fresh build, such as one built with -race.
package faults
