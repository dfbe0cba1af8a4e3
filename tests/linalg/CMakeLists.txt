# Linear algebra, on every tier.
tenon_test_program(linalg_test edge_cases_test.cpp long_side_test.cpp properties_test.cpp)
tenon_add_tier_tests(linalg linalg_test --gtest_brief=1)
