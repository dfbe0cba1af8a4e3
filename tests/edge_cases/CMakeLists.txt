# Results on extreme and special inputs, on every tier.
tenon_test_program(edge_case_test
  aten_compatibility_test.cpp elementary_function_test.cpp integer_precision_test.cpp masked_term_test.cpp
  normalization_test.cpp output_test.cpp prod_test.cpp selection_test.cpp)
tenon_add_tier_tests(edge_cases edge_case_test --gtest_brief=1)
