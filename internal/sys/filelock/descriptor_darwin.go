package filelock

// setDescriptorLock is F_OFD_SETLK, which x/sys does not define for macOS.
const setDescriptorLock = 90
