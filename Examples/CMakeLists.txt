# Builds the C examples against an installed nigh: cmake -B build && cmake --build build
cmake_minimum_required(VERSION 3.13)
project(nigh-examples C)

find_package(nigh 0.1 REQUIRED)

foreach(example sender receiver chat heart_rate share_send share_receive)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE nigh::nigh)
endforeach()
