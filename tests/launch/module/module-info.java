module demo {
}
